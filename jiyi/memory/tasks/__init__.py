"""Task state: the plans that a user has, as far as each has come. Making and running them is `jiyi.plans`."""
