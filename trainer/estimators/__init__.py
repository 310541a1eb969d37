"""The classifiers that scikit-learn lacks, or gives no probabilities for."""
