package com.shop;

import driver.Stage;
import java.util.concurrent.Semaphore;
import okhttp3.ResponseBody;
import retrofit2.Call;
import retrofit2.Callback;
import retrofit2.Response;
import retrofit2.Retrofit;
import retrofit2.http.GET;
import retrofit2.http.Streaming;

/** Retrofit with its defaults. Callbacks drop three streamed bodies, and a later call makes the pool clean up. */
public final class Exports {
  interface Api {
    @Streaming @GET("/?size=400000") Call<ResponseBody> export();

    @GET("/") Call<ResponseBody> ping();
  }

  public static void main(String[] args) throws Exception {
    Stage stage = new Stage(args);
    Api api = new Retrofit.Builder().baseUrl(stage.url("")).build().create(Api.class);
    Semaphore answered = new Semaphore(0);
    Callback<ResponseBody> dropsTheBody = new Callback<ResponseBody>() {
      @Override
      public void onResponse(Call<ResponseBody> call, Response<ResponseBody> response) {
        answered.release();
      }

      @Override
      public void onFailure(Call<ResponseBody> call, Throwable failure) {}
    };
    for (int i = 0; i < 3; i++) api.export().enqueue(dropsTheBody); // site
    answered.acquire(3);
    stage.checkpoint();
    api.ping().execute();
    stage.checkpoint();
    System.exit(0);
  }
}
