"""Reading users' files: into a `Dataset`, into class counts, or in batches for prediction.

A format turns a `Source` into a `Sheet`, whose rows come in chunks. Once the columns have their
roles, each chunk becomes a `Batch`, and batches become a `Dataset`. `stages.py` runs these steps.
"""
