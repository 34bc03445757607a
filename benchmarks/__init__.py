"""Measurements. Each script saves its figures in results/, which the docs quote."""
