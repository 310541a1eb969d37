import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from trainer.estimators.elm import ExtremeLearningMachine
from trainer.estimators.lssvm import LeastSquaresSVM
from trainer.estimators.plsda import PLSDA
from trainer.estimators.svm import KernelSVM
from trainer.steps.brightness import BrightnessNormaliser
from trainer.steps.cleaning import OutlierCleaner
from trainer.steps.indices import VegetationIndices
from trainer.steps.noisy_bands import NoisyBandRemover
from trainer.steps.smoothing import SavitzkyGolay
from trainer.steps.spa import SuccessiveProjections

OUR_OWN = [
    *(ExtremeLearningMachine, LeastSquaresSVM, PLSDA, KernelSVM),
    *(BrightnessNormaliser, OutlierCleaner, VegetationIndices, NoisyBandRemover, SavitzkyGolay, SuccessiveProjections),
]


@pytest.mark.parametrize("estimator", OUR_OWN)
def test_it_passes_scikit_learns_checks(estimator):
    check_estimator(estimator(), on_skip=None)


@pytest.mark.parametrize("estimator", [ExtremeLearningMachine, LeastSquaresSVM, KernelSVM])
def test_the_non_linear_ones_tell_a_ring_from_its_middle(estimator):
    X, y = make_circles(400, noise=0.05, factor=0.4, random_state=0)
    assert estimator().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.97


def test_the_least_squares_svm_agrees_with_the_dual_system():
    X, y = make_circles(80, noise=0.15, factor=0.4, random_state=0)
    machine = LeastSquaresSVM(C=1).fit(X, y)
    kernel = rbf_kernel(X, gamma=machine.gamma_)
    system = np.block([[np.zeros((1, 1)), np.ones((1, 80))], [np.ones((80, 1)), kernel + np.eye(80)]])
    bias, *weights = np.linalg.solve(system, np.append(0, 2 * y - 1))
    logits = np.diff(np.log(machine.predict_proba(X)))[:, 0]
    assert np.corrcoef(logits, kernel @ weights + bias)[0, 1] > 0.9999


def test_the_svm_decides_as_libsvm_does():
    X, y = make_circles(200, noise=0.25, factor=0.4, random_state=0)
    machine = KernelSVM().fit(X, y)
    assert (machine.predict(X) == SVC(gamma=machine.gamma_).fit(X, y).predict(X)).all()


def test_pls_da_takes_the_largest_regressed_class():
    X, y = make_blobs(150, 6, centers=3, cluster_std=6, random_state=0)
    largest = PLSRegression(2, scale=False).fit(X, np.eye(3)[y]).predict(X).argmax(axis=1)
    assert (PLSDA(2).fit(X, y).predict(X) == largest).all()
