"""Systems' means and differences where raters and contents recur. Nothing here is resampled."""
