"""Okabe and Ito's palette, which stays distinct under colour blindness, and two greys."""

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9")
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = COLOURS
GREY, PALE = "#555555", "#d9d9d9"
