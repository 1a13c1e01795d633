"""The default hybrid ROM: networks of a fitted linear path, an LSTM and a convolutional decoder."""
