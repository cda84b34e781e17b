"""Stage one: each format gives a `Sheet`. None knows why it is read."""
