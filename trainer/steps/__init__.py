"""What is done to spectra before a classifier sees them. Each step is a scikit-learn estimator."""
