"""Methods: surrogates and optimizers."""
