"""The estimators. To add one, write a file like `radial.py` or `gbs_i.py` and list it here."""

from bosonlab.gaussian.estimators.base import Estimator
from bosonlab.gaussian.estimators.gbs_i import Importance
from bosonlab.gaussian.estimators.gbs_p import Probability
from bosonlab.gaussian.estimators.mc import MonteCarlo
from bosonlab.gaussian.estimators.qmc import Sobol
from bosonlab.gaussian.estimators.radial import Radial

ESTIMATORS: dict[str, Estimator] = {
    estimator.name: estimator for estimator in (Importance(), Probability(), MonteCarlo(), Radial(), Sobol())
}
