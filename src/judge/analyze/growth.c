/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The simplest polynomial that a sweep's counts lie on, by least squares. */
#include "lab/analyze.h"

#include <math.h>

#define TOLERANCE 0.02 /* of the range of the counts */

const char *const lab_growth_law_names[] = { "constant", "linear", "quadratic", "irregular", NULL };

static double dot(const double *a, const double *b, gsize count)
{
	double sum = 0;

	for (gsize i = 0; i < count; i++)
		sum += a[i] * b[i];
	return sum;
}

static double largest(const double *values, gsize count)
{
	double most = 0;

	for (gsize i = 0; i < count; i++)
		most = fmax(most, fabs(values[i]));
	return most;
}

/*
 * Each degree adds a polynomial that is orthogonal to the earlier ones over the points, so the
 * earlier coefficients stand. `target` rides along as one more point, which has no weight.
 */
LabGrowth lab_fit_growth(const double *sizes, const double *counts, gsize points, double noise,
			 double target)
{
	gsize row = points + 1;
	g_autofree double *basis = g_new(double, row *LAB_GROWTH_IRREGULAR);
	g_autofree double *rest = g_memdup2(counts, points * sizeof(*counts));
	double value = 0, least = INFINITY, most = -INFINITY;

	for (gsize i = 0; i < points; i++) {
		least = fmin(least, counts[i]);
		most = fmax(most, counts[i]);
	}

	/* A law needs a point to spare, since it would fit any data without one. */
	for (gsize degree = 0; degree < LAB_GROWTH_IRREGULAR && degree + 2 <= points; degree++) {
		double *term = basis + degree * row;

		for (gsize i = 0; i < row; i++)
			term[i] = pow(i < points ? sizes[i] : target, (double)degree);
		for (const double *lower = basis; lower < term; lower += row) {
			double part = dot(term, lower, points) / dot(lower, lower, points);

			for (gsize i = 0; i < row; i++)
				term[i] -= part * lower[i];
		}
		double weight = dot(rest, term, points) / dot(term, term, points);

		for (gsize i = 0; i < points; i++)
			rest[i] -= weight * term[i];
		value += weight * term[points];
		if (largest(rest, points) <= fmax(noise, TOLERANCE * (most - least)) + 1e-6)
			return (LabGrowth){ (LabGrowthLaw)degree, value >= 0 ? value : NAN };
	}
	return (LabGrowth){ LAB_GROWTH_IRREGULAR, NAN };
}
