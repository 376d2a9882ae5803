#[cfg(test)]
mod cart {
    use std::{fs, hint::black_box, thread::sleep, time::Duration};

    #[test]
    fn holds() {
        let held = black_box(vec![1u8; 100 << 20]);
        sleep(Duration::from_millis(500));
        black_box(held);
    }

    #[test]
    fn fails() {
        panic!("no");
    }

    #[test]
    fn flaky() {
        fs::create_dir("tried").expect_err("the first try fails");
    }

    #[test]
    fn hangs() {
        sleep(Duration::from_secs(3600));
    }

    #[test]
    #[ignore]
    fn ignored() {}
}
