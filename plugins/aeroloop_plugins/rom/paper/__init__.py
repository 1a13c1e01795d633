"""The published recipe: a convolutional autoencoder, then an LSTM on its codes."""
