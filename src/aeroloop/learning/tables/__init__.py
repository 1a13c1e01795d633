"""Surrogates of tables, with named columns: fitting, scoring, saving and predicting."""
