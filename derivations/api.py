"""Everything that `derivations` exports."""

import derivations.render.jupyter  # noqa: F401  (so that expressions display as mathematics)
from derivations.algebra.bounds.definiteness import positive_semidefinite as positive_semidefinite
from derivations.algebra.operations import diff as diff
from derivations.algebra.operations import simplify as simplify
from derivations.algebra.operations import substitute as substitute
from derivations.notation import Normal as Normal
from derivations.notation import array as array
from derivations.notation import arrays as arrays
from derivations.notation import at as at
from derivations.notation import covariance as covariance
from derivations.notation import define as define
from derivations.notation import expect as expect
from derivations.notation import for_all as for_all
from derivations.notation import indices as indices
from derivations.notation import integral as integral
from derivations.notation import limit as limit
from derivations.notation import partial as partial
from derivations.notation import product as product
from derivations.notation import reals as reals
from derivations.notation import recurrence as recurrence
from derivations.notation import remainder as remainder
from derivations.notation import series as series
from derivations.notation import sigmoid as sigmoid
from derivations.notation import sizes as sizes
from derivations.notation import total as total
from derivations.notation import unknown as unknown
from derivations.notation import variance as variance
from derivations.proofs.claims import prove as prove
from derivations.proofs.derivation import Derivation as Derivation
from derivations.proofs.record import Verdict as Verdict
from derivations.proofs.solutions import solve as solve
from derivations.proofs.squares import complete_square as complete_square
from derivations.render.latex import latex as latex
from numeric.terms.errors import ModelError as ModelError
