"""The file formats. Each gives a `Sheet`, and none knows why the file is read."""
