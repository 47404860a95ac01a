"""The functions of `gradspca.tl`, which leave their results in an AnnData as scanpy does."""
