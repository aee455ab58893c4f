"""Makes the calls to judges. `session`, `forecast` and `measure` carry out `run`, `plan` and `bench`."""
