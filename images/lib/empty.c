/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `labctl doctor` builds this, to learn whether a guest's programs can be built. */
int main(void)
{
	return 0;
}
