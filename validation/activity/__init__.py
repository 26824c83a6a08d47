"""Analysis of spikes, simulated or recorded: counts, PSTHs, statistics, trajectories, decoding.

Times are in ms and rates in Hz. `leakybayes.plot` draws what any of these functions returns.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
