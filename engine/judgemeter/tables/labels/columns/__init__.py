"""Works out what each column of a label file holds, from its header and its cells."""
