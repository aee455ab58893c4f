"""The labelling page: one offline HTML file for each person."""
