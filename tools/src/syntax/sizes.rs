//! Sizes on a command line.

/// `4096`, `64k`, `1.5G` or `10MiB`. Each unit is 1,024 of the last.
pub fn bytes(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit
        .strip_suffix("IB")
        .or(unit.strip_suffix('B'))
        .unwrap_or(unit);
    let power = ["", "K", "M", "G", "T"].iter().position(|it| *it == unit);
    let size = number.trim().parse::<f64>().ok().zip(power);
    size.map(|(number, power)| number * 1024_f64.powi(power as i32))
        // A fraction of a byte must not turn into 0, which is no limit.
        .filter(|&size| size == 0.0 || (1.0..9e15).contains(&size))
        .map(|size| size as u64)
        .ok_or("expected a size such as 4096, 64K or 10G")
}
