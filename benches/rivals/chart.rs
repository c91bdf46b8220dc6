//! The table as groups of bars on a logarithmic scale.

use plotters::prelude::*;

use crate::{CONTENDERS, Row};

const COLOURS: [RGBColor; 4] = [
    RGBColor(90, 90, 90),
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(204, 121, 167),
];
/// Of the space between two workloads.
const BAR_HEIGHT: f64 = 0.2;

pub fn draw(rows: &[Row], path: &str) -> Result<(), Box<dyn std::error::Error>> {
    let area = SVGBackend::new(path, (760, 560)).into_drawing_area();
    area.fill(&WHITE)?;
    let slowest = rows.iter().flat_map(|row| row.ratios).fold(1.0, f64::max);
    let mut chart = ChartBuilder::on(&area)
        .margin(12)
        .x_label_area_size(44)
        .y_label_area_size(130)
        .build_cartesian_2d(
            (1.0..4.0 * slowest).log_scale(),
            rows.len() as f64 - 0.5..-0.5,
        )?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .max_light_lines(0)
        .label_style(("sans-serif", 16))
        .x_desc("value and gradient, in multiples of the function's time (less is better)")
        .x_label_formatter(&|ratio| format!("{ratio}"))
        .y_labels(rows.len())
        .y_label_formatter(&|at| rows[at.round() as usize].workload.into())
        .draw()?;
    for (column, (name, colour)) in CONTENDERS.into_iter().zip(COLOURS).enumerate() {
        let bar = |(index, row): (usize, &Row)| {
            let top = index as f64 + (column as f64 - 2.0) * BAR_HEIGHT;
            Rectangle::new(
                [(1.0, top), (row.ratios[column], top + BAR_HEIGHT)],
                colour.filled(),
            )
        };
        chart
            .draw_series(rows.iter().enumerate().map(bar))?
            .label(name)
            .legend(move |(x, y)| Rectangle::new([(x, y - 5), (x + 16, y + 5)], colour.filled()));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::MiddleRight)
        .label_font(("sans-serif", 16))
        .background_style(WHITE)
        .draw()?;
    Ok(area.present()?)
}
