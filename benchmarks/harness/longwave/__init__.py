"""The radiation example, as a user of JAX or torch would write it."""
