"""Prints references.rs: values and two derivatives of the special functions, from mpmath."""

from mpmath import mp, mpf, diff, digamma, erf, erfc, exp, log, log1p, loggamma, ncdf

# A tail may differ from 1 only after hundreds of digits. The gamma functions need fewer, and are slow.
DIGITS, GAMMA_DIGITS = 500, 60

FUNCTIONS = {
    "ERF": (erf, [-26, -5, -0.7, 1e-200, 0.3, 2, 9]),
    "ERFC": (erfc, [-9, -0.7, 1e-9, 2, 11, 26]),
    "NORMAL_CDF": (ncdf, [-37, -12, -1.5, 0.25, 6, 30]),
    "LN_NORMAL_CDF": (lambda x: log(ncdf(x)), [-1e8, -300, -38, -5.001, -4.999, -1, 0, 3, 12, 37]),
    "LN_GAMMA": (lambda x: loggamma(x).real, [-40.3, -0.5, 1e-100, 0.2, 3.5, 11.9, 12.1, 1e4, 1e150]),
    "DIGAMMA": (digamma, [-1000.75, -2.999999, -0.4, 1e-90, 0.2, 1, 13.5, 15.9, 1e7, 1e100]),
    "LOGISTIC": (lambda x: 1 / (1 + exp(-x)), [-700, -40, -1, 0.5, 40, 700]),
    "SOFTPLUS": (lambda x: log1p(exp(x)), [-700, -40, -1, 0, 40, 700]),
}
BETA = [(0.5, 2.5), (1e-12, 3), (4, 1e12), (1e9, 1e-3), (11, 13), (40, 90), (1e15, 3e15)]
PAIRS = [(0.3, -1.2), (2, 2), (0, -40), (-650, 30), (1000, 1003), (-1e5, -100050)]


def row(numbers):
    print("    [" + ", ".join(repr(float(number)) for number in numbers) + "],")


def step(x):
    return abs(mpf(x) or 1) * mpf(10) ** -20


def ln_beta(a, b):
    return loggamma(a) + loggamma(b) - loggamma(a + b)


print("//! Printed by `references.py`. A row is the arguments, the value, the gradient and the Hessian.")
print("\n#![allow(clippy::approx_constant)]")
for name, (function, points) in FUNCTIONS.items():
    mp.dps = GAMMA_DIGITS if "GAMMA" in name else DIGITS
    print(f"\n#[rustfmt::skip]\npub const {name}: &[[f64; 4]] = &[")
    for x in points:
        row([x] + [diff(function, mpf(x), order, h=step(x)) for order in range(3)])
    print("];")
for name, function, points, digits, small in [
    ("LN_BETA", ln_beta, BETA, GAMMA_DIGITS, -35),
    ("LOG_SUM_EXP", lambda a, b: log(exp(a) + exp(b)), PAIRS, DIGITS, -100),
]:
    mp.dps = digits
    print(f"\n#[rustfmt::skip]\npub const {name}: &[[f64; 9]] = &[")
    for a, b in points:
        orders = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (1, 1), (0, 2)]
        row([a, b] + [diff(function, (mpf(a), mpf(b)), order, h=mpf(10) ** small) for order in orders])
    print("];")
