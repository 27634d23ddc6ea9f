import numpy as np
import pandas as pd


def tally_bins(codes, g, h, n_bins):
    return [np.bincount(codes, values, n_bins) for values in (g, h)]


def scan_bins(G, H):
    def worth(bins):
        return sum(G[bins]) ** 2 / sum(H[bins])

    parent = worth(slice(None))
    return [worth(slice(cut)) + worth(slice(cut, None)) - parent for cut in range(1, len(G))]


def gaps_go_left(x, g, h, threshold):
    gains = []
    for stand_in in (-np.inf, np.inf):
        codes = (np.nan_to_num(x, nan=stand_in) > threshold).astype(int)
        gains += scan_bins(*tally_bins(codes, g, h, 2))
    return gains[0] > gains[1]


def order_categories(labels, g, h):
    sums = pd.DataFrame({"G": g, "H": h}).groupby(labels).sum()
    return (sums.G / sums.H).sort_values().index
