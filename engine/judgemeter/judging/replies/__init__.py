"""The form of a judge's reply, and how it becomes a verdict, a score and a confidence."""
