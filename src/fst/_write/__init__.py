"""Writing predictions: to one file of any format, or to a folder with a file for each shard."""
