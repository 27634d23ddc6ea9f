"""Marks, axes and pictures, as SVG and through matplotlib."""
