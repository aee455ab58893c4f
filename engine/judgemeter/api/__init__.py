"""The commands' verbs as functions. Import them from `judgemeter`."""
