// From the correlations of four TFs to their two modules, without Python.
#include <cstdio>
#include <regnet/csi.hpp>
#include <regnet/factorize.hpp>

int main() {
  const double corr[4][4] = {{1, .9, 0, .1}, {.9, 1, .1, 0}, {0, .1, 1, .8}, {.1, 0, .8, 1}};
  double specificity[4][4];
  regnet::Team team(2);
  regnet::csi(*corr, 4, 0.05, *specificity, team);

  regnet::PackedEffects effects{.n_tfs = 4};
  effects.append(*specificity, 1, team);
  regnet::Factorization fit{.n_modules = 2, .x = {.6, .4, .5, .5, .5, .5, .4, .6}, .a = {.5, .5}};
  regnet::factorize(effects, {&fit, 1}, {.max_iter = 500}, team);

  for (int tf = 0; tf < 4; ++tf) std::printf("TF %d: %.2f %.2f\n", tf, fit.x[2 * tf], fit.x[2 * tf + 1]);
  return fit.converged && fit.x[2] > 0.9 && fit.x[5] > 0.9 ? 0 : 1;
}
