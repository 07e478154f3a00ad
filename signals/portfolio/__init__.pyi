from .mpp import MPP as MPP
from .null import NullDistribution as NullDistribution
from .null import null_distribution as null_distribution
from .study import Predictability as Predictability
from .study import predictability as predictability
