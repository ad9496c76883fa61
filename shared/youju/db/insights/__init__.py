"""What people asked, how they rated the answers, and the answers that an owner wrote for them."""
