"""From whatever the user holds to sums over blocks of centred samples."""
