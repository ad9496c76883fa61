def test_ask_takes_a_file_for_one_conversation(youju, tmp_path):
    (offer := tmp_path / "offer.md").write_text("The Zephyr generator costs 7731 euros.")
    run = youju("ask", "What does the Zephyr generator cost?", "--attach", offer).succeeded()
    assert "7731" in run.out and "offer.md" in run.out and "closest passage" in run.err
    assert "7731" not in youju("ask", "What does the Zephyr generator cost?").out
    offer.write_bytes(b"")
    youju("ask", "What is it?", "--attach", offer).failed_with("offer.md")
