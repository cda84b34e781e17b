"""Figures, from plain values. matplotlib is imported only when one is drawn."""
