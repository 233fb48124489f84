"""The measures and tests of a study that predicts a number."""
