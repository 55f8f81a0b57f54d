"""The pooling rules, by family. Importing a family registers its rules."""

from pooling.rules import aggregation, means, memory, order, tool_averages, weighted, windows

__all__ = ["aggregation", "means", "memory", "order", "tool_averages", "weighted", "windows"]
