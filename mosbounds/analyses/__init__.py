"""The questions that the product answers: one file or folder for each."""
