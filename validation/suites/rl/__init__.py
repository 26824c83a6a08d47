"""The model-free agents on the metamer switch: Sohn & Jazayeri 2021, Figures S5b-d and S3c."""

from leakybayes.validation.suites.contract import Suite
from leakybayes.validation.suites.rl.sections import part

SUITE = Suite(
    "Model-free learners on the metamer switch",
    "Tabular Q, DQN and DDPG learn Ready-Set-Go from reward alone. Prior and cost then switch to a "
    "metamer, which has the same optimal policy. Sohn & Jazayeri (2021) found that such agents "
    "leave that policy, and come back more slowly than people do.",
    parts=[part],
    takes=["data"],
)
