//! Two kinds of SVG chart, which know nothing of benchmarks.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

const WIDTH: u32 = 680;
const INK: RGBColor = RGBColor(0x1c, 0x24, 0x30);
const GRID: RGBColor = RGBColor(0xe3, 0xe7, 0xec);
/// The height of a bar's line, or of a line in a key.
const LINE: i32 = 20;

pub(crate) struct Bar {
    pub(crate) label: String,
    pub(crate) value: f64,
    pub(crate) caption: String,
    pub(crate) colour: RGBColor,
}

pub(crate) struct Series {
    pub(crate) label: String,
    /// One for each step of the horizontal axis, if it was measured there.
    pub(crate) values: Vec<Option<f64>>,
    pub(crate) dashed: bool,
}

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

fn font(anchor: HPos) -> TextStyle<'static> {
    ("sans-serif", 15)
        .into_font()
        .color(&INK)
        .pos(Pos::new(anchor, VPos::Center))
}

fn svg(title: &str, height: i32, draw: impl FnOnce(&Canvas<'_>) -> Result<()>) -> Result<String> {
    const HEAD: i32 = 36;
    let mut text = String::new();
    {
        let canvas =
            SVGBackend::with_string(&mut text, (WIDTH, (HEAD + height) as u32)).into_drawing_area();
        canvas.fill(&WHITE)?;
        let bold = ("sans-serif", 17, FontStyle::Bold).into_font().color(&INK);
        canvas.draw_text(title, &bold, (8, 10))?;
        draw(&canvas.margin(HEAD, 0, 0, 0))?;
        canvas.present()?;
    }
    Ok(text)
}

/// Horizontal bars from zero, with a line at `mark`.
pub(crate) fn bars(title: &str, bars: &[Bar], mark: Option<f64>) -> Result<String> {
    const LEFT: i32 = 240;
    const LENGTH: f64 = 280.0;
    let longest = bars
        .iter()
        .map(|bar| bar.value)
        .chain(mark)
        .fold(f64::MIN_POSITIVE, f64::max);
    let x = |value: f64| LEFT + (value / longest * LENGTH) as i32;
    let height = LINE * bars.len() as i32;
    svg(title, height + 8, |canvas| {
        for (bar, top) in bars.iter().zip((0..).step_by(LINE as usize)) {
            let middle = top + LINE / 2;
            let corners = [(LEFT, top + 3), (x(bar.value), top + LINE - 3)];
            let end = x(mark.map_or(bar.value, |mark| mark.max(bar.value)));
            canvas.draw(&Rectangle::new(corners, bar.colour.filled()))?;
            canvas.draw_text(&bar.label, &font(HPos::Right), (LEFT - 8, middle))?;
            canvas.draw_text(&bar.caption, &font(HPos::Left), (end + 6, middle))?;
        }
        if let Some(mark) = mark {
            canvas.draw(&PathElement::new([(x(mark), 0), (x(mark), height)], INK))?;
        }
        Ok(())
    })
}

/// Lines over evenly spaced `steps`, on a logarithmic scale, with a key beside them.
pub(crate) fn lines(
    title: &str,
    steps: &[String],
    series: &[Series],
    show: fn(f64) -> String,
) -> Result<String> {
    const KEY: u32 = 250;
    let values = || {
        series
            .iter()
            .flat_map(|series| series.values.iter().flatten().copied())
    };
    let range =
        values().fold(f64::MAX, f64::min).max(1e-3) / 1.3..values().fold(1.0, f64::max) * 1.3;
    // Ticks at round numbers would leave a narrow range without any.
    let ticks =
        (0..=4).map(|tick| range.start * (range.end / range.start).powf(f64::from(tick) / 4.0));
    let scale = range.clone().log_scale().with_key_points(ticks.collect());
    let title = format!("{title} (log scale)");
    svg(
        &title,
        (LINE * series.len() as i32).max(280) + 8,
        |canvas| {
            let (plot, key) = canvas.split_horizontally(WIDTH - KEY);
            let mut chart = ChartBuilder::on(&plot)
                .margin(10)
                .margin_right(24)
                .x_label_area_size(24)
                .y_label_area_size(70)
                .build_cartesian_2d(0..steps.len() - 1, scale)?;
            chart
                .configure_mesh()
                .bold_line_style(GRID)
                .light_line_style(TRANSPARENT)
                .label_style(("sans-serif", 14).into_font().color(&INK))
                .x_label_formatter(&|&step| steps.get(step).cloned().unwrap_or_default())
                .y_label_formatter(&|&value| show(value))
                .draw()?;
            for (index, series) in series.iter().enumerate() {
                let style = colour(index).stroke_width(2);
                let dash = if series.dashed { 5 } else { 1_000 };
                let points = series.values.iter().enumerate();
                let points: Vec<_> = points
                    .filter_map(|(step, value)| Some((step, (*value)?)))
                    .collect();
                chart.draw_series(points.iter().map(|&at| Circle::new(at, 2, style.filled())))?;
                chart.draw_series(DashedLineSeries::new(points, dash, 4, style))?;
                let y = LINE * index as i32 + LINE / 2;
                key.draw(&plotters::element::DashedPathElement::new(
                    [(0, y), (23, y)],
                    dash,
                    4,
                    style,
                ))?;
                key.draw_text(&series.label, &font(HPos::Left), (30, y))?;
            }
            Ok(())
        },
    )
}

/// Hues a golden angle apart, so that neighbours in the key differ however many there are.
fn colour(index: usize) -> HSLColor {
    HSLColor(
        (0.6 + index as f64 * 0.382).fract(),
        0.7,
        if index % 16 < 8 { 0.42 } else { 0.28 },
    )
}
