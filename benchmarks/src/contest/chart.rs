//! The ratios as an SVG bar chart, on a logarithmic scale.

const ROW: usize = 22;
const TOP: usize = 56;

/// Where a ratio falls. Bars grow from 1, and to the left where the peer is faster.
fn x(ratio: f64) -> f64 {
    340.0 + 120.0 * ratio.log10()
}

pub(super) fn draw(bars: &[(String, f64)]) -> String {
    let height = TOP + ROW * bars.len() + 10;
    let grid = [1.0, 10.0, 100.0, 1000.0].map(|ratio| {
        let x = x(ratio);
        format!(
            r##"<path d="M{x} 48V{height}" stroke="#ccc"/><text x="{x}" y="42" text-anchor="middle">{ratio}x</text>"##
        )
    });
    let bars = bars.iter().enumerate().map(|(row, (label, ratio))| {
        let (y, start, end) = (TOP + ROW * row + 7, x(1.0), x(*ratio));
        let colour = if *ratio < 1.0 { "#c2410c" } else { "#2563eb" };
        format!(
            r#"<text x="12" y="{y}" dy="4">{label}</text><path d="M{start} {y}H{end:.0}" stroke="{colour}" stroke-width="14"/><text x="{:.0}" y="{y}" dy="4">{ratio:.1}x</text>"#,
            end.max(start) + 6.0
        )
    });
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="800" height="{height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="20" font-weight="bold">Each peer's time, as a multiple of this library's</text>
{}
</svg>
"##,
        grid.into_iter().chain(bars).collect::<Vec<_>>().join("\n")
    )
}
