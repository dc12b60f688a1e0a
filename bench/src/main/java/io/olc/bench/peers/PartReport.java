package io.olc.bench.peers;

import io.olc.bench.report.Finding;
import java.util.List;

/** What one part found: its tables, and how ours did against its targets. */
record PartReport(String text, List<Finding> findings) {}
