"""The wire formats of other products, whose clients can then use Youju."""
