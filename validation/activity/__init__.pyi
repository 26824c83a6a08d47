from .averages import psth as psth
from .averages import trajectories as trajectories
from .decoding import decode as decode
from .events import EmptyWindowError as EmptyWindowError
from .spikes import Spikes as Spikes
from .statistics import cv2 as cv2
from .statistics import fano_factor as fano_factor
from .statistics import rates as rates
