"""The default hybrid ROM: a fitted linear path, an LSTM beside it and a convolutional decoder."""
