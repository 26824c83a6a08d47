"""The equations of the benchmark networks, which both sides run."""

#: Benchmarks 2 and 3 of Brette et al. (2007), after Vogels & Abbott (2005).
CUBA = {
    "model": """
        dv/dt = (ge + gi - 49*mV - v) / (20*ms) : volt (unless refractory)
        dge/dt = -ge / (5*ms) : volt
        dgi/dt = -gi / (10*ms) : volt""",
    "threshold": "v > -50*mV",
    "reset": "v = -60*mV",
    "method": "exact",
}
CUBA_SYNAPSES = "ge_post += 1.62*mV", "gi_post -= 9*mV"
TRAUB = {
    "model": """
        dv/dt = (leak + sodium + potassium - ge * v - gi * (v + 80*mV)) / (200*pF) : volt
        leak = 10*nS * (-60*mV - v) : amp
        sodium = 20*uS * m**3 * h * (50*mV - v) : amp
        potassium = 6*uS * n**4 * (-90*mV - v) : amp
        u = v/mV + 63 : 1
        dm/dt = (1.28 / exprel((13 - u)/4) * (1 - m) - 1.4 / exprel((u - 40)/5) * m) / ms : 1
        dh/dt = (0.128 * exp((17 - u)/18) * (1 - h) - 4 / (1 + exp((40 - u)/5)) * h) / ms : 1
        dn/dt = (0.16 / exprel((15 - u)/5) * (1 - n) - 0.5 * exp((10 - u)/40) * n) / ms : 1
        dge/dt = -ge / (5*ms) : siemens
        dgi/dt = -gi / (10*ms) : siemens""",
    "threshold": "v > -20*mV",
    "method": "exponential_euler",
}
TRAUB_SYNAPSES = "ge_post += 6*nS", "gi_post += 67*nS"

#: Brunel (2000), model A, with g = 5 and twice the drive that reaches threshold.
BRUNEL = {
    "model": "dv/dt = -v / (20*ms) : volt (unless refractory)",
    "threshold": "v > 20*mV",
    "reset": "v = 10*mV",
    "method": "exact",
}
BRUNEL_SYNAPSES = "v_post += 0.1*mV", "v_post -= 0.5*mV"

#: After Song, Miller & Abbott (2000), without inhibition.
SONG = {
    "model": "dv/dt = (-70*mV - v - g * v) / (20*ms) : volt\ndg/dt = -g / (5*ms) : 1",
    "threshold": "v > -54*mV",
    "reset": "v = -60*mV",
    "method": "euler",
}
STDP = """
    w : 1
    dP/dt = -P / (20*ms) : 1 (event-driven)
    dM/dt = -M / (20*ms) : 1 (event-driven)"""
STDP_STATEMENTS = {
    "on_pre": "g_post += w; P += 0.005; w = clip(w + 0.01 * M, 0, 0.01)",
    "on_post": "M -= 0.00525; w = clip(w + 0.01 * P, 0, 0.01)",
}

#: Hodgkin & Huxley's squid axon, in mV, ms and µA/cm².
SQUID = """
    dv/dt = (drive - 120 * m**3 * h * (v - 50) - 36 * n**4 * (v + 77) - 0.3 * (v + 54.4)) / ms : 1
    dm/dt = ((1 - m) / exprel(-(v + 40)/10) - 4 * exp(-(v + 65)/18) * m) / ms : 1
    dh/dt = (0.07 * exp(-(v + 65)/20) * (1 - h) - h / (1 + exp(-(v + 35)/10))) / ms : 1
    dn/dt = (0.1 * (1 - n) / exprel(-(v + 55)/10) - 0.125 * exp(-(v + 65)/80) * n) / ms : 1"""
SQUID_REST = {"v": -65.0, "m": 0.05, "h": 0.6, "n": 0.32}
