#[test]
fn pays() {}
