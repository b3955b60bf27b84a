"""Runs Trueline's operations in PyTorch. It needs Python 3.8 and nothing but PyTorch."""
