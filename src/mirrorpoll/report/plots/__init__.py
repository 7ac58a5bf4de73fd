"""Figures for papers. Importing any module here imports matplotlib."""
