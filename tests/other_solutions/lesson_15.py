import numpy as np
import pandas as pd


def precision_and_recall(y, p, threshold):
    return [y[p > threshold].mean(), (p[y == 1] > threshold).mean()]


def auc_by_pairs(y, p):
    return np.mean([(np.sign(one - zero) + 1) / 2 for one in p[y == 1] for zero in p[y == 0]])


def calibration_table(y, p, n_bins):
    bins = pd.cut(p, np.linspace(0, 1, n_bins + 1), include_lowest=True)
    means = pd.DataFrame({"p": p, "y": y}).groupby(bins, observed=True).mean()
    return means["p"], means["y"]
